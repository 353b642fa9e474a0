import sys

LINES = ["camera", "calibration", "position", "attitude", "gimbal", "clocks", "model", "speed", "disk", "shared memory"]


def doctor(drone, *flags, flying=False):
    process = drone.run(sys.executable, "-m", "insulator_inspect", "doctor", "--namespace", drone.namespace, *flags)
    if flying:
        drone.fly(lambda: process.poll() is not None, telemetry=True)
    process.wait(120)
    return process.returncode, {line[6:19].strip(): line for line in process.output.splitlines()}


def failed(lines):
    # How fast a busy test machine is, and how full its disk, is not under test.
    return {name for name, line in lines.items() if not line.startswith("pass")} - {"speed", "disk"}


def test_a_ready_drone_passes_every_line_of_the_manuals_check(drone, examples):
    (drone.cwd / "towers.csv").write_text("name,latitude,longitude\nT1,47.0,8.0\n")
    [words] = examples("flying.md", "insulator-inspect doctor")
    code, lines = doctor(drone, *words[2:], "--fixed-mount", flying=True)
    assert list(lines) == [*LINES[:6], "towers", *LINES[6:]]
    assert not failed(lines), lines
    assert code == any(line.startswith("FAIL") for line in lines.values())


def test_what_is_missing_fails_by_name(drone):
    code, lines = doctor(
        drone, "--seconds", "0.2", "--model", "absent.onnx", "--towers", "absent.csv", "--mavlink-address", "14550"
    )
    assert code == 1
    assert failed(lines) == {"camera", "calibration", "position", "attitude", "clocks", "model", "towers", "mavlink"}


def test_a_severity_rule_that_would_stop_the_inspector_fails(drone):
    _, lines = doctor(drone, "--seconds", "0", "--severity-high", "mising_disc")
    assert lines["severity"].startswith("FAIL")
    assert "mising_disc" in lines["severity"]
