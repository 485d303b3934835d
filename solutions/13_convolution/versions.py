"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("result", "y[i] +=", "y[i] ="),
        ("runs", "if (i < n)", ""),
        (RIGHT, "blocks_for(n, 256), 256", "n / 128 + 1, 128"),
    ],
}
