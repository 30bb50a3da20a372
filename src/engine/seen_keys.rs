//! Spares a set of keys most rows whose integer key an earlier row has. It serves keys that lie close together, as
//! most ids do, with a bit for each.

use std::sync::Mutex;

use super::parallel::{cores, locked};

/// So many keys round the first one are told apart. Tests use few, so that some fall outside.
const SPAN: usize = if cfg!(test) { 64 } else { 1 << 25 };

/// Each thread borrows a window of its own, since sharing one would cost more than it saves.
#[derive(Default)]
pub struct SeenKeys(Mutex<Vec<Window>>);

struct Window {
    least: i64,
    seen: Vec<u64>,
    /// It knows no key of a part that starts later.
    first_row: u32,
}

impl SeenKeys {
    /// Keeps those of a part's rows, which ascend, whose key no earlier row is known to have.
    pub fn retain_new(&self, rows: &mut Vec<u32>, keys: &[i64], first_row: u32) {
        let Some(first_key) = rows.first().map(|row| keys[*row as usize]) else { return };
        let mut windows = locked(&self.0);
        let earlier = windows.iter().enumerate().filter(|(_, window)| window.first_row < first_row);
        let borrowed = earlier.max_by_key(|(_, window)| window.first_row).map(|(position, _)| position);
        let borrowed = borrowed.map(|position| windows.swap_remove(position));
        if borrowed.is_none() && windows.len() >= cores() {
            return;
        }
        drop(windows);
        let fresh =
            || Window { least: first_key.wrapping_sub(SPAN as i64 / 2), seen: vec![0; SPAN / 64 + 1], first_row };
        let mut window = borrowed.unwrap_or_else(fresh);
        let mut kept = 0;
        for index in 0..rows.len() {
            let row = rows[index];
            // Keys outside the span share the bit past its end.
            let place = (keys[row as usize].wrapping_sub(window.least) as u64).min(SPAN as u64) as usize;
            let (word, bit) = (&mut window.seen[place / 64], u64::from(place < SPAN) << (place % 64));
            rows[kept] = row;
            kept += usize::from(*word & bit == 0);
            *word |= bit;
        }
        rows.truncate(kept);
        locked(&self.0).push(Window { first_row, ..window });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_first_row_of_each_key_is_kept_in_any_order_of_parts(
            keys in prop::collection::vec((-20..20i64, prop::sample::select(vec![0, 0, 2, 59])), 40),
            parts in Just(vec![0, 10, 20, 30]).prop_shuffle(),
        ) {
            let (keys, seen) = (Vec::from_iter(keys.into_iter().map(|(key, shift)| key << shift)), SeenKeys::default());
            for first in parts {
                let mut rows = Vec::from_iter(0..10);
                seen.retain_new(&mut rows, &keys[first..], first as u32);
                let is_first = |row: &usize| !keys[..first + row].contains(&keys[first + row]);
                prop_assert!((0..10).filter(is_first).all(|row| rows.contains(&(row as u32))));
            }
        }
    }

    #[test]
    fn a_later_row_with_a_known_key_is_dropped() {
        let (mut first, mut second, seen) = (vec![0, 1, 2], vec![0, 1], SeenKeys::default());
        seen.retain_new(&mut first, &[0, -1, 0], 0);
        seen.retain_new(&mut second, &[-1, 5], 3);
        assert_eq!([first, second], [vec![0, 1], vec![1]]);
    }
}
