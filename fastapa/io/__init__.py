"""Reading and writing video, images, tables and boxes."""
