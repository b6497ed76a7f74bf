use super::*;
use crate::passes::fold;

const OPS: &[IntOp] = {
    use IntOp::*;
    &[
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        ShiftRightSigned,
        RotateHalf,
        Min,
        Max,
    ]
};

fn values() -> Vec<Value> {
    let limit = INTEGER_LIMIT as f64;
    let numbers =
        [0.0, 1.0, 0.5, 255.0, limit - 1.0, limit, 1e300].into_iter().flat_map(|it| [it, -it]).map(Value::number);
    let array = Value::reference(pit_abi::value::Tag::Array, 8);
    numbers.chain([Value::NULL, Value::FALSE, Value::TRUE, Value::EMPTY_TEXT, array]).collect()
}

#[test]
fn bounds_hold_every_result() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut bounded = 0;
    for _ in 0..50_000 {
        let mut interval = || {
            let mut words = [(); 3].map(|()| random.i64(..) >> random.u32(..64).max(random.u32(..64)));
            words.sort_unstable();
            (Words::between(words[0], words[2]), words[random.usize(..3)])
        };
        let ((left, a), (right, b)) = (interval(), interval());
        for (op, (low, high)) in OPS.iter().filter_map(|&op| Some((op, Words::bounds_of(op, left, right)?))) {
            let result = fold::integer(op, a as u64, b as u64).unwrap() as i64;
            assert!((low..=high).contains(&result), "{op:?} of {a} in {left:?} and {b} in {right:?}");
            bounded += 1;
        }
    }
    assert!(bounded > 300_000);
}

#[test]
fn narrowing_keeps_the_values_that_pass() {
    let fact_of = |value: Value| value.as_number().map_or(Fact::of(value.kind()), Fact::number);
    for value in values() {
        for other in values() {
            let both = Words::of(fact_of(value)).or(Words::of(fact_of(other)));
            let (word, bound) = (value.0 as i64, other.0 as i64);
            for words in [Words::ALL, both, Words::of(fact_of(value).or(fact_of(other)))] {
                assert!(words.has(value) && words.kinds().meets(value.kind()));
                assert!(words.hull().0 <= word && word <= words.hull().1);
                assert!(words.within(word.min(bound), word.max(bound)).has(value));
                assert!(words.only(value.kind() | other.kind()).has(value));
                assert!(word == bound || words.except(bound).has(value));
            }
        }
    }
}

#[test]
fn a_test_of_size_leaves_only_integers() {
    assert_eq!(Words::of(Fact::ANY).within(0, 99), Words::between(0, 99));
    assert!(!Words::of(Fact::ANY).within(0, i64::MAX).are_integers());
}
