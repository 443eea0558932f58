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
    padding: float = 1.5  #: what a window adds to each side's length
    taper: float = 0.42  #: the share of a window over which features fade out
    plain_weight: float = 0.27  #: the weight of a channel without cells, against one with
    contrast_floor: float = 0.03  #: a channel with less contrast is not amplified
    mask: float = 0.35  #: how far another target in front blanks the features
    still_mask: float = 0.2  #: how far the known background does
    footing: float = 0.15  #: the depth that standing lower in the picture is worth
    colour_mix: float = 0.25  #: the share of colour gains in a score
    memory_mix: float = 0.25  #: the share of the slow filter in the rest
    signature_mask: float = 0.8  #: how far the background is left out of a signature

    # A peak's merit
    likeness: float = 0.3  #: the weight of the signature,
    likeness_crowded: float = 0.3  #: what is added to that among other targets,
    likeness_hidden: float = 1.0  #: its weight for a hidden target,
    likeness_absent: float = 2.0  #: and for one that is no longer present
    flattening: float = 0.55  #: how much of a merit above the usual is ignored
    reach: float = 0.15  #: the least scale of a jump from the predicted place
    agility_reach: float = 2.0  #: what the target's usual miss adds to that scale
    jump_cost: float = 0.1  #: the cost of each unit of log(1 + jump²)
    most_jump_cost: float = 0.55
    turn_cost: float = 0.2  #: the cost of each radian
    still_cost: float = 0.3  #: the cost of matching the background
    empty_cost: float = 0.4  #: added for matching it wholly
    stray_bonus: float = 0.3  #: what a hidden target gives for something that is not background

    # Choosing
    hide_below: float = 0.23  #: the least merit of a visible target
    hide_covered: float = 0.33  #: added when another target is wholly in front
    hide_again: float = 0.15  #: added when it was hidden in the last frame
    hide_absent: float = 0.1  #: added when it is no longer present
    rivalry: float = 0.7  #: the cost of a place that another target has taken
    rivalry_power: float = 2.7
    order_near: float = 0.33  #: the first choice goes to the target that is nearest to its prediction,
    order_like: float = 0.6  #: most like its signature,
    order_tenure: float = 0.3  #: longest in place,
    order_foot: float = 0.45  #: lowest in the picture,
    order_depth: float = 0.3  #: and most clearly seen of late
    tenure_rate: float = 0.02
    likeness_rate: float = 0.02  #: of the usual likeness
    swap_margin: float = 0.15  #: the gain in likeness for which two targets exchange ids
    swap_within: float = 40.0  #: how long after a meeting they may
    swap_speed: float = 0.3  #: how fast they may have parted
    usual_rate: float = 0.045  #: of the usual score
    even_merit: float = 0.45  #: the merit at which confidence is one half
    merit_slope: float = 5.0  #: the log odds of each further unit

    # Attention
    easy: float = 0.67  #: at this merit a target needs no more looks
    easy_covered: float = 0.3  #: added when another target is wholly in front
    settle: float = 2.0  #: a peak more cells than this from a look's centre earns a look of its own
    more_looks: float = 5.0  #: the most further looks that a target in trouble asks for
    tiring: float = 10.0  #: that halves when it has been hidden this long
    search: float = 1.0  #: the weight of the target's gains in aiming them; 0 is blind
    widening: float = 0.15  #: how fast the searched area grows, in windows
    turn_step: float = 0.24  #: the angle of a look that tries a turn
    turn_gate: float = 0.004  #: the least usual spin at which turns are tried
    patience: float = 100.0  #: how long a hidden target counts as present
    rest: float = 4.0  #: the time between searches for one that is not
    promise: float = 0.5  #: the share of its usual colour gain that is then worth a look

    # Motion
    jitter: float = 0.055  #: the error of a peak's place
    doubt: float = 0.33  #: added for a poor peak behind another target
    acceleration: float = 0.004
    swerve: float = 0.55  #: the acceleration of an agile target, as a share of its usual miss
    agility_rate: float = 0.15
    drag: float = 0.005  #: on a hidden target
    spin_gain: float = 0.25
    spin_keep: float = 0.92
    upright: float = 0.04  #: the pull of a slightly turned box toward its first angle
    true_turn: float = 0.1  #: a box is reported as turned beyond this angle

    # Fitting the box
    template_rate: float = 0.02
    align_reach: float = 1.1  #: the part of the box that is aligned
    align_damping: float = 0.05
    align_noise: float = 0.5  #: how evenly steady and restless cells are weighed
    align_robust: float = 0.27  #: how far a cell's present error lowers its weight
    shift_gain: float = 0.2
    scale_gain: float = 0.3
    aspect_gain: float = 0.25
    turn_gain: float = 0.5
    aspect_pull: float = 0.01  #: toward the first box's shape
    outline_level: float = 0.25  #: an outline is where the gains fall to this share of the middle's
    outline_prior: float = 0.5  #: how far the box should be tight, against as it was drawn
    outline_reach: float = 0.95  #: where the outline lies in a tight box
    outline_rate: float = 0.25
    outline_colour: float = 0.5  #: the trust in an outline that has no background to go by
    outline_shown: float = 0.5  #: the share of the outline's offset that is reported at once
    outline_width: float = 0.05  #: the rate at which the box takes the outline's width,
    outline_height: float = 0.03  #: its height,
    outline_shift: float = 0.2  #: and its centre

    # Learning
    rate: float = 0.03  #: of the filter
    memory_rate: float = 0.01  #: of the slow filter
    colour_rate: float = 0.04
    signature_rate: float = 0.02  #: of the lasting signature
    recent_rate: float = 0.2  #: of the recent one
    wariness: float = 6.0  #: how much less an unlike body teaches the lasting one after a meeting
    likeness_power: float = 0.5  #: how much less it teaches the rest
    trust_rate: float = 0.03
    empty_doubt: float = 0.8  #: how much less the background teaches
    youth: float = 5.0  #: how many frames the first is worth
    quality_power: float = 0.65  #: how much less a poor peak teaches
    cover_power: float = 3.0  #: how much less a covered one does
    sharpness: float = 0.073  #: the width of the wanted peak
    caution: float = 0.9  #: the weight of a feature's variance
    stiffness: float = 0.3  #: ADMM's penalty
    support: float = 1.1  #: the part of the box that the filter may use

    def record(self) -> np.void:
        """The same values, as compiled code takes them."""
        return np.array([dataclasses.astuple(self)], _RECORD)[0]


_RECORD = np.dtype([(field.name, np.float64) for field in dataclasses.fields(Settings)])
