from support import edited, lab, read_csv, solution, write_tree


def test_grading_on_a_gpu_gives_nothing_for_no_gain_and_falls_back_for_skips(gpu, cpu, tmp_path):
    slow = edited(
        solution(7),
        5,
        "const size_t head = std::min",
        "for (int i = 0; i < 9; ++i) launch_add(v, n, stream); const size_t head = std::min",
    )
    write_tree(
        tmp_path / "class", {"slow/kernel_timing.cu": slow, "slow/managed_prefetch.cu": solution(5)}
    )
    done = lab(
        "grade", tmp_path / "class", "--out", tmp_path / "out", "--backend=gpu", "--no-sandbox"
    )
    assert done.returncode == 0, done.stderr
    (row,) = read_csv(tmp_path / "out/grades.csv")
    assert row["05_managed_prefetch"] == "100" == row["07_kernel_timing"]
