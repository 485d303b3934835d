"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None
ROUND = "const int earlier = t >= distance…from = 1 - from;"

VERSIONS = {
    1: [
        ("runs", ROUND, "if (t >= distance) partial[0][t] += partial[0][t - distance];"),
        (
            "few_steps",
            "for (unsigned distance = 1; …sums[i] = partial[from][t];",
            "int sum = 0; for (unsigned k = 0; k <= t; ++k) sum += partial[0][k];"
            "if (i < n) sums[i] = sum;",
        ),
        (
            RIGHT,
            ROUND,
            "const int earlier = t >= distance ? partial[0][t - distance] : 0;"
            "__syncthreads(); partial[0][t] += earlier;",
        ),
    ],
    2: [
        ("wavefronts", "scan_shuffled<<<", "scan_shared<<<"),
        ("result", "if (lane >= distance) value", "value"),
        (
            RIGHT,
            "if (warp == 0) of_warp[lane]…of_warp[warp - 1] + sum;",
            "const int earlier = scan_of_warp(lane < warp ? of_warp[lane] : 0);"
            "return sum + __shfl_sync(all_lanes, earlier, 31);",
        ),
    ],
    3: [
        (
            "result",
            "launch_scan_in_passes(totals, …;",
            "scan_shuffled<<<1, piece_size>>>(totals, tiles, totals);",
        ),
        ("runs", "scanned_totals[blockIdx.x - 1]", "sums[blockIdx.x * tile_size - 1]"),
        (RIGHT, "tile_threads = 256", "tile_threads = 1024"),
    ],
    4: [
        ("result", "if (i == n - 1)", "if (i == n - 1 && value > 0)"),
        (
            "result",
            "kept[place - 1] = value;…*count = place;",
            "kept[atomicAdd(count, 1)] = value;",
            "mark_positive<<<",
            "CUDA_CHECK(cudaMemset(count, 0, sizeof(int))); mark_positive<<<",
        ),
        (
            RIGHT,
            "if (value > 0) kept[place - 1] = value;",
            "const int before = i == 0 ? 0 : places[i - 1];"
            "if (before != place) kept[before] = value;",
        ),
    ],
    5: [
        ("decoupled", "if (lane == 31) post(board[tile], own_total, sum);", ""),
        ("cleared", "scratch, 0, tiles * sizeof(Slot) + sizeof(int)", "tickets, 0, sizeof(int)"),
        (
            "ticket",
            "ticket = atomicAdd(tickets, 1);",
            "atomicAdd(tickets, 1), ticket = blockIdx.x;",
        ),
        ("one_pass", "scan_tuned<<<…;", "launch_scan_in_passes(values, n, sums, scratch);"),
        ("look_back", "other -= 32", "other -= 31"),
        ("look_back", "do status = peek…not_yet);", "status = peek(board[other]);"),
        (
            RIGHT,
            "unsigned running_lanes = 0;…31);",
            "for (int other = tile - 1; other >= 0;) { const Status seen = peek(board[other]);"
            "if (seen.state == not_yet) continue; sum += seen.sum; --other;"
            "if (seen.state == running_total) break; }",
        ),
    ],
}

HARMLESS = {
    "either array may hold the values at first": ["1: unsigned from = 1;"],
    "no thread adds anything in the extra round": [
        "1: for (unsigned distance = 1; distance <= piece_size; distance *= 2) {",
        "2: for (unsigned distance = 1; distance <= 32; distance *= 2) {",
    ],
    "what lies past the last warp's total reaches no sum that is used": [
        "2: if (warp == 0) of_warp[lane] = "
        "scan_of_warp(lane < blockDim.x * 32 ? of_warp[lane] : 0);"
    ],
}
