pub fn next(n: i32) -> i32 {
    n + first::ONE
}

#[test]
fn adds_one() {
    assert_eq!(next(1), 2);
}
