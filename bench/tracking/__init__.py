"""The accuracy of the video tracker, on a folder of labelled sequences."""
