"""The video tracker."""

from fastapa.video.settings import Settings
from fastapa.video.tracker import Track, VideoTracker

__all__ = ["Settings", "Track", "VideoTracker"]
