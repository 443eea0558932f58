"""Saliency maps, top-down gains and fixations."""
