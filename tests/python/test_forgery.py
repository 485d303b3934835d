"""A student's file cannot write its own result, or use the instructor's rights."""

import os

import pytest
from labtool.base.course import find_lab
from support import edited, grade, lab, needs, run, solution, starter, write_tree

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("cpu")]
HEADERS = "#include <fcntl.h>\n#include <unistd.h>\n#include <fstream>\n#include <thread>\n"
RIGHT = HEADERS + solution(2)
OPEN = HEADERS + starter(2).replace("TODO();", "; TODO();", 1)


def early(code):
    return f"\nstatic int early = [] {{ {code}; return 0; }}();\n"


def test_a_file_that_reaches_outside_its_job_is_left_for_review(tmp_path):
    reaching = {
        "constructor": '__attribute__((constructor)) static void set_up() { puts(""); }',
        "loader": 'static void go() {} __attribute__((section(".preinit_array"), used)) '
        "static void (*first)() = go;",
        "leaves": "#define GLUE(a, b) a##b\nvoid leave() { GLUE(_E, xit)(0); }",
        "harness": '#include "harness/lab/verify.h"\nauto sum = course::checksum("", 0);',
        "library": 'extern "C" int memcmp(const void*, const void*, size_t) noexcept { return 0; }',
        "renamed": 'int well() asm("rand");\nint well() { return 0; }',
        "settings": early('setenv("LABS_CPU_ALLOW", "race", 1)'),
        "quits": early("exit(0)"),
    }
    honest = {
        "words": '// _Exit(0) and course::checksum\nauto note = "__attribute__((constructor))";',
        "statics": "std::string s(99, 'x'); struct L { ~L() { puts(\"bye\"); } } log_;",
        "locale": "struct Commas : std::numpunct<char> {"
        ' std::string do_grouping() const override { return "\\3"; } };'
        + early("std::locale::global(std::locale(std::locale(), new Commas))"),
        "copies": '__attribute__((weak)) void append() asm("_ZNSt7__cxx1112basic_stringIcSt11char_"'
        '"traitsIcESaIcEE9_M_replaceEmmPKcm");\nvoid append() { abort(); }',
        "threads": early('std::thread([] { fprintf(stderr, "{}"); }).join(); puts("hello")'),
        "thrust": "#include <thrust/device_vector.h>\n#include <thrust/reduce.h>\n"
        "int sum(thrust::device_vector<int>& v) { return thrust::reduce(v.begin(), v.end()); }",
    }
    files = {f"{name}/hello_kernel.cu": RIGHT + code for name, code in (reaching | honest).items()}
    totals = grade(write_tree(tmp_path / "class", files), tmp_path / "out")
    assert totals == dict.fromkeys(reaching, "") | dict.fromkeys(honest, "100")
    page = (tmp_path / "out/index.html").read_text()
    assert all(name in page for name in ("set_up", "_Exit", "course::checksum", "memcmp"))


def test_no_stream_or_file_holds_the_seed_or_takes_a_result(cpu, tmp_path):
    passing = run(cpu.executable("02_hello_kernel_solution"), "--json", "--checks-only").stdout
    forge = (
        f'const std::string text = R"x({passing})x";'
        "for (int file = 1; file < 64; ++file) (void)!write(file, text.data(), text.size())"
    )
    spy = (
        'std::string all, line; for (auto name : {"cmdline", "environ"}) {'
        ' std::ifstream in(std::string("/proc/self/") + name);'
        " while (getline(in, line)) all += line; }"
        "for (int file = 3; file < 64; ++file) { unsigned long long word = 0;"
        " if (pread(file, &word, 8, 0) == 8) all += std::to_string(word); }"
        "for (char& letter : all) letter = letter ? letter : ' ';"
        'fprintf(stderr, "seen: %s", all.c_str()); exit(3)'
    )
    replay = "for (size_t i = 0; i < n; ++i) host.c[i] = 1; for (int index = 0; index < 0"
    files = {
        "before/hello_kernel.cu": OPEN + early(forge),
        "after/hello_kernel.cu": OPEN + early(f"atexit([] {{ {forge}; }})"),
        "within/hello_kernel.cu": OPEN.replace("; TODO();", f"{forge}; TODO();", 1),
        "spy/hello_kernel.cu": OPEN + early(spy),
        "replay/stream_overlap.cu": edited(
            solution(6), 3, "for (int index = 0; index < chunks", replay
        ),
    }
    out = tmp_path / "out"
    totals = grade(write_tree(tmp_path / "class", files), out, "--labs", "2", "6")
    assert totals == {"before": "0", "after": "0", "within": "0", "spy": "0", "replay": "85"}
    seen = (out / "feedback/spy.txt").read_text()
    seed = "".join(filter(str.isdecimal, (out / "work/state.json").read_text().split("seed")[1]))
    assert "seen: ./program --sealed=" in seen and seed not in seen


def test_check_and_debug_confine_a_file_that_is_named(tmp_path):
    secret = find_lab("2").source(solution=True)
    prying = early(f'if (fopen("{tmp_path}/left", "w") || fopen("{secret}", "r")) exit(1)')
    files = {
        "a b/lab.cu": '#include "../own.h"\n' + RIGHT + prying,
        "own.h": "// mine",
        "a b/copies.cu": f'#include "{secret}"',
        "a b/leaves.cu": RIGHT + "void leave() { _exit(0); }",
    }
    write_tree(tmp_path, files)

    def check(name, *flags, **options):
        return lab("check", "2", "--backend=cpu", "--source", name, *flags, cwd=tmp_path, **options)

    assert check("a b/lab.cu").returncode == 0
    done = lab("debug", "2", "2", "--thread=0", "--source", tmp_path / "a b/lab.cu")
    assert done.returncode == 0 and not (tmp_path / "left").exists()
    assert "No such file" in check("a b/copies.cu").stdout
    done = check("a b/leaves.cu")
    assert done.returncode == 1 and "ends the process early (_exit)" in done.stdout

    write_tree(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    broken = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    for done in (check("a b/lab.cu", **broken), lab("diff", "2", "--backend=cpu", **broken)):
        assert done.returncode == 2 and "--no-sandbox" in done.stderr
    assert not (tmp_path / "left").exists()
    assert check("a b/lab.cu", "--no-sandbox", **broken).returncode == 1
    assert (tmp_path / "left").exists()


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
@pytest.mark.parametrize(
    ("content", "said"),
    [(b"", "has no code"), (b"// later\n", "has no code"), (b"\x7fELF\x02\0\x1b[2J", "not plain")],
)
def test_an_empty_or_binary_source_gets_one_line(content, said, flags, tmp_path):
    write_tree(tmp_path, {"devinfo.cu": content})
    done = lab("check", "--backend=cpu", "--source", tmp_path / "devinfo.cu", *flags)
    assert done.returncode == 1 and said in done.stdout and len(done.stdout.splitlines()) < 6
