"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("result", "maximum = fmaxf(maximum, in[i])", "maximum = in[0]"),
        ("result", "maximum = lowest", "maximum = 0"),
        (RIGHT, "sum += expf(", "sum += __expf("),
    ],
    2: [
        ("result", "maximum = max_of_block(maximum)", "maximum = max_of_warp(maximum)"),
        ("stores", "softmax_by_block<<<…>>>", "softmax_by_thread<<<blocks_for(s.rows, 4), 4>>>"),
        (
            RIGHT,
            "sum += expf(in[i] - maximum)",
            "sum += out[i] = expf(in[i] - maximum)",
            "out[i] = expf(in[i] - maximum) / sum",
            "out[i] /= sum",
        ),
    ],
    3: [
        ("two_passes", "softmax_online<<<", "softmax_by_block<<<"),
        ("result", "own_sum *= expf(own_maximum - raised);", ""),
        (RIGHT, "batch = 8", "batch = 1"),
    ],
    4: [
        ("one_pass", "s.columns % 4 != 0", "s.columns > 0"),
        ("result", "rest_sum * expf(rest_maximum - maximum)", "rest_sum"),
        (RIGHT, "launch_in_registers<1024, 8>(s)", "launch_softmax_online(s)"),
    ],
}

HARMLESS = {
    "the extra batch holds only -INFINITY, which adds nothing": [
        "3: for (int first = threadIdx.x; first <= s.columns; first += batch * blockDim.x) {"
    ],
    "the next kernel is right for that length too": [
        "4: if (s.columns < 4096) return launch_in_registers<256, 4>(s);",
        "4: ; /* if (s.columns <= 1024) return launch_in_registers<32, 8>(s); */",
    ],
}
