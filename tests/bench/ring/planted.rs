//! A fault for each of the checks on a run of the ring's benchmark.

mod tally;

use tally::{Load, Run, Tally};

fn tallies(lines: [&str; 2]) -> [Tally; 2] {
    lines.map(|line| line.parse().unwrap())
}

#[test]
fn a_sound_run_gives_the_slowest_hosts_rate_and_everyones_latencies() {
    let run =
        Run::checked(&tallies(["1 3 77 1 0 900", "2 3 77 2 0 100 200"]), Load::Paced).unwrap();
    assert_eq!((run.rate, run.latency(0.5), run.latency(1.0)), (1.5, 0.2, 0.9));
    let survivors = tallies(["1 5 77 1 1 900", "1 5 77 1 1 100"]);
    assert!(Run::checked(&survivors, Load::OneKilled).is_ok());
    assert_eq!(tally::losses(&survivors), 2);
}

#[test]
fn a_run_with_a_fault_gives_no_figure() {
    for (lines, load, complaint) in [
        (["5 10 77 1 0", "5 10 77 1 1"], Load::Flood, "should have lost 0"),
        (["5 10 77 1 0", "5 10 78 1 0"], Load::Flood, "disagree"),
        (["5 10 77 1 0", "5 9 77 1 0"], Load::Flood, "disagree"),
        (["5 9 77 1 0", "5 9 77 1 0"], Load::Flood, "and 9 came"),
        (["5 11 77 1 0", "5 11 77 1 0"], Load::Flood, "and 11 came"),
        (["0 0 0 1 0", "0 0 0 1 0"], Load::Flood, "and 0 came"),
        (["1 5 77 1 0 900", "1 5 77 1 0 100"], Load::OneKilled, "should have lost 1"),
        (["2 5 77 1 1 900", "1 5 77 1 1 100"], Load::OneKilled, "got back 1 of its own 2"),
    ] {
        let error = Run::checked(&tallies(lines), load).err().expect(complaint).to_string();
        assert!(error.contains(complaint), "{lines:?}: {error}");
    }
}
