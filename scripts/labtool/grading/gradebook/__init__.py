"""From verdicts and marks to points, and from points into a platform's gradebook."""
