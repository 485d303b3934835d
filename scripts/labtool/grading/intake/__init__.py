"""What goes in: the download, sorted by student and lab, and the instructor's decisions."""
