use std::fs;
use std::path::Path;

use speech_privacy_ldp::{Budget, BudgetError, Epsilon};

fn epsilon(value: f64) -> Epsilon {
    value.try_into().unwrap()
}

fn open(limit: f64, path: &Path) -> Result<Budget, BudgetError> {
    Budget::open(Some(epsilon(limit)), Some(path.into()), Epsilon::default())
}

#[test]
fn tenths_add_up_exactly() {
    let mut budget = Budget::open(Some(epsilon(0.3)), None, Epsilon::default()).unwrap();
    let spent = (0..9).filter(|_| budget.spend(epsilon(0.1)).is_ok()).count();
    assert_eq!((spent, budget.spent()), (3, epsilon(0.3)));
}

#[test]
fn spenders_that_share_a_file_never_overspend() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("budget.json");
    let spend = || {
        let mut budget = open(12.5, &path).unwrap();
        (0..30).filter(|_| budget.spend(epsilon(0.25)).is_ok()).count()
    };
    let counts = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(spend)).map(|t| t.join()));
    assert_eq!(counts.into_iter().map(Result::unwrap).sum::<usize>(), 50);
    assert_eq!(open(99.0, &path).unwrap().spent(), epsilon(12.5));
}

#[test]
fn a_file_that_an_editor_saved_goes_on_counting() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "\u{feff}{\r\n  \"version\": 1,\r\n  \"spent_epsilon\": 7.75\r\n}\r\n")
        .unwrap();
    open(9.0, file.path()).unwrap().spend(epsilon(0.25)).unwrap();
    assert_eq!(open(9.0, file.path()).unwrap().spent(), epsilon(8.0));
}

#[test]
fn a_damaged_file_is_refused_and_left_alone() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (text, cause) in [
        (r#"{"version":1,"spent_ep"#, "not a budget file"),
        (r#"{"version":1,"spent_epsilon":-4}"#, "not an epsilon"),
        (r#"{"version":2}"#, "newer"),
        ("\0\0\0\0", "not a budget file"),
    ] {
        fs::write(&file, text).unwrap();
        let error = open(9.0, file.path()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
    assert!(open(9.0, Path::new("/dev/null")).is_err());
}

#[test]
fn emptying_or_removing_the_file_gives_a_running_spender_nothing() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut budget = open(3.0, file.path()).unwrap();
    budget.spend(epsilon(2.0)).unwrap();
    fs::write(&file, "").unwrap();
    assert!(matches!(budget.spend(epsilon(2.0)), Err(BudgetError::Spent { .. })));
    drop(file);
    assert!(matches!(budget.spend(epsilon(1.0)), Err(BudgetError::File { .. })));
}
