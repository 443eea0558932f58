"""The video tracker."""
