"""The tracker's constants.

Distances are in sizes (the side of a square as large as the box), times in frames, and rates are shares of one
frame. A peak's merit is near 1 when the target looks as it usually does.
"""

import dataclasses
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Settings:
    """One setting serves all videos. These are for experiments, and may change in any release."""

    # A look
    padding: float = 1.3  #: what a window adds to each side's length
    taper: float = 0.44  #: the share of a window over which features fade out
    plain_weight: float = 0.25  #: the weight of a channel without cells, against one with
    contrast_floor: float = 0.022  #: a channel with less contrast is not amplified
    mask: float = 0.35  #: how far another target in front blanks the features
    still_mask: float = 0.5  #: how far the known background does
    footing: float = 0.13  #: the depth that standing lower in the picture is worth
    colour_mix: float = 0.2  #: the share of colour gains in a score
    memory_mix: float = 0.24  #: the share of the slow filter in the rest
    signature_mask: float = 0.92  #: how far the background is left out of a signature

    # A peak's merit
    likeness: float = 0.31  #: the weight of the signature,
    likeness_crowded: float = 0.28  #: what is added to that among other targets,
    likeness_hidden: float = 0.87  #: its weight for a hidden target,
    likeness_absent: float = 1.8  #: and for one that is no longer present
    flattening: float = 0.6  #: how much of a merit above the usual is ignored
    reach: float = 0.2  #: the least scale of a jump from the predicted place
    agility_reach: float = 2.2  #: what the target's usual miss adds to that scale
    roaming: float = 0.038  #: and what each frame in hiding adds
    jump_cost: float = 0.089  #: the cost of each unit of log(1 + jump²)
    most_jump_cost: float = 0.48  #: its limit, so that a good match can win anywhere
    steady_cost: float = 0.6  #: how much more a jump costs while the camera is still
    absent_cost: float = 0.45  #: the share of the cost that a target pays when it is no longer present
    turn_cost: float = 0.16  #: the cost of each radian
    still_cost: float = 0.27  #: the cost of matching the background
    empty_cost: float = 0.6  #: added for matching it wholly
    settling: float = 60.0  #: both halve when a target has been hidden this long
    stray_bonus: float = 0.3  #: what a hidden target gives for something that is not background

    # Choosing
    hide_below: float = 0.23  #: the least merit of a visible target
    hide_covered: float = 0.32  #: added when another target is wholly in front
    hide_again: float = 0.2  #: added when it was hidden in the last frame
    hide_absent: float = 0.1  #: added when it is no longer present
    rivalry: float = 0.74  #: the cost of a place that another target has taken
    rivalry_power: float = 2.3  #: the power of the overlap in that cost
    order_near: float = 0.34  #: the first choice goes to the target that is nearest to its prediction,
    order_like: float = 0.59  #: most like its signature,
    order_tenure: float = 0.27  #: longest in place,
    order_foot: float = 0.36  #: lowest in the picture,
    order_depth: float = 0.31  #: and most clearly seen of late
    tenure_rate: float = 0.022  #: at which a target earns its place
    likeness_rate: float = 0.025  #: of the usual likeness
    swap_margin: float = 0.11  #: the gain in likeness for which two targets exchange ids
    swap_course: float = 0.4  #: the weight of their courses before the meeting,
    swap_memory: float = 30.0  #: which fades in this time
    swap_wander: float = 0.1  #: a change of velocity that says little
    swap_within: float = 40.0  #: how long after a meeting they may
    swap_speed: float = 0.3  #: how fast they may have parted
    usual_rate: float = 0.053  #: of the usual score
    even_merit: float = 0.45  #: the merit at which confidence is one half
    merit_slope: float = 5.0  #: the log odds of each further unit

    # Attention
    easy: float = 0.61  #: at this merit a target needs no more looks
    easy_covered: float = 0.38  #: added when another target is wholly in front
    settle: float = 1.6  #: a peak more cells than this from a look's centre earns a look of its own
    more_looks: float = 4.6  #: the most further looks that a target in trouble asks for
    tiring: float = 7.5  #: that halves when it has been hidden this long
    search: float = 1.0  #: the weight of the target's gains in aiming them; 0 is blind
    widening: float = 0.27  #: how fast the searched area grows, in windows
    turn_step: float = 0.26  #: the angle of a look that tries a turn
    turn_gate: float = 0.015  #: the least usual spin at which turns are tried
    restless: float = 0.0042  #: a target with more usual spin may turn while it is hidden,
    tumbling: float = 12.0  #: at this many times the excess
    patience: float = 100.0  #: how long a hidden target counts as present
    rest: float = 4.0  #: the time between searches for one that is not
    promise: float = 0.5  #: the share of its usual colour gain that is then worth a look

    # Motion
    jitter: float = 0.058  #: the error of a peak's place
    doubt: float = 0.36  #: added for a poor peak behind another target
    acceleration: float = 0.0055  #: the least standard deviation of a change in velocity
    swerve: float = 0.65  #: the acceleration of an agile target, as a share of its usual miss
    agility_rate: float = 0.19  #: of the usual miss
    drag: float = 0.0052  #: on a hidden target
    spin_gain: float = 0.27  #: the share of a turn that goes on into the next frame
    spin_keep: float = 0.94  #: the share of the spin that lasts a frame
    upright: float = 0.05  #: the pull of a slightly turned box toward its first angle
    true_turn: float = 0.1  #: a box is reported as turned beyond this angle

    # Fitting the box
    template_rate: float = 0.021  #: of the template that a box is aligned with
    align_reach: float = 1.1  #: the part of the box that is aligned
    align_damping: float = 0.041  #: how far an ill-determined change is held back
    align_noise: float = 0.58  #: how evenly steady and restless cells are weighed
    align_robust: float = 0.28  #: how far a cell's present error lowers its weight
    shift_gain: float = 0.18  #: the share of a measured shift that is taken,
    scale_gain: float = 0.27  #: of a change in size,
    aspect_gain: float = 0.17  #: of a change in shape,
    turn_gain: float = 0.6  #: and of a turn
    aspect_pull: float = 0.015  #: toward the first box's shape
    aspect_wall: float = 0.11  #: what the square of the log of its stretch adds to that pull
    outline_level: float = 0.16  #: an outline is where the gains fall to this share of the middle's
    outline_prior: float = 0.48  #: how far the box should be tight, against as it was drawn
    outline_reach: float = 0.9  #: where the outline lies in a tight box
    outline_far: float = 2.4  #: how far out the surroundings of an outline reach, in half sides
    outline_moving: float = 0.5  #: how far an outline goes by the background, where that is trusted, and not by colour
    outline_cut: float = 0.83  #: `outline_prior` for a target that was first marked at the frame's edge
    outline_rate: float = 0.27  #: of the outline's offset from the box
    outline_colour: float = 0.35  #: the trust in an outline that has no background to go by
    outline_shown: float = 0.4  #: the share of the outline's offset that is reported at once
    outline_width: float = 0.052  #: the rate at which the box takes the outline's width,
    outline_height: float = 0.028  #: its height,
    outline_shift: float = 0.22  #: and its centre

    # Learning
    rate: float = 0.025  #: of the filter
    memory_rate: float = 0.012  #: of the slow filter
    colour_rate: float = 0.039  #: of the colour gains
    signature_rate: float = 0.016  #: of the lasting signature
    recent_rate: float = 0.17  #: of the recent one
    wariness: float = 7.8  #: how much less an unlike body teaches the lasting one after a meeting
    likeness_power: float = 0.43  #: how much less it teaches the rest
    trust_rate: float = 0.029  #: of the trust in the background
    humility: float = 0.1  #: the share of that rate at which a target learns that it stands out less
    empty_doubt: float = 0.9  #: how much less the background teaches
    youth: float = 5.0  #: how many frames the first is worth
    quality_power: float = 0.75  #: how much less a poor peak teaches
    cover_power: float = 2.9  #: how much less a covered one does
    sharpness: float = 0.067  #: the width of the wanted peak
    caution: float = 1.3  #: the weight of a feature's variance
    stiffness: float = 0.21  #: ADMM's penalty
    support: float = 1.0  #: the part of the box that the filter may use

    def constants(self) -> np.ndarray:
        """The same values, as kernels take them: an array of one record. A bare record is slow to pass."""
        return np.array([dataclasses.astuple(self)], _RECORD)


_RECORD = np.dtype([(field.name, np.float64) for field in dataclasses.fields(Settings)])
