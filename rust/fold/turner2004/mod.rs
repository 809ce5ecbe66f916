//! The Turner 2004 parameters, in 0.01 kcal/mol. `README.md` gives their source and layout.

use std::sync::LazyLock;

use crate::sequence::{Base, N};

/// The most unpaired bases in a bulge or interior loop.
pub const MAX_LOOP: usize = 30;

/// The energy of a larger hairpin loop grows by this times the logarithm of its size.
pub const HAIRPIN_EXTRAPOLATION: f64 = 107.856;

/// RT at 37 °C.
pub const RT: f64 = 310.15 * 0.198717;

/// The terms that do not depend on the sequence. Kernels fold them in at compile time.
pub struct Constants {
    hairpin: [i8; MAX_LOOP + 1],
    bulge: [i8; MAX_LOOP + 1],
    interior: [i8; MAX_LOOP + 1],
    /// For each base by which the sides of an interior loop differ.
    pub asymmetry: i32,
    /// For an AU or GU pair at the end of a helix.
    pub weak_end: i32,
    pub multiloop: i32,
    pub multiloop_stem: i32,
}

impl Constants {
    pub const MAX_ASYMMETRY: i32 = 300;

    #[inline(always)]
    pub const fn hairpin(&self, size: usize) -> i32 {
        self.hairpin[size] as i32 * 10
    }

    #[inline(always)]
    pub const fn bulge(&self, size: usize) -> i32 {
        self.bulge[size] as i32 * 10
    }

    #[inline(always)]
    pub const fn interior(&self, size: usize) -> i32 {
        self.interior[size] as i32 * 10
    }

    /// The penalty for sides that differ in length by `difference`.
    #[inline(always)]
    pub const fn asymmetry(&self, difference: usize) -> i32 {
        let penalty = self.asymmetry * difference as i32;
        if penalty < Self::MAX_ASYMMETRY {
            penalty
        } else {
            Self::MAX_ASYMMETRY
        }
    }
}

#[rustfmt::skip]
pub const FREE: Constants = Constants {
    hairpin: [0, 0, 0, 54, 56, 57, 54, 60, 55, 64, 65, 66, 67, 68, 69, 69,
              70, 71, 71, 72, 72, 73, 73, 74, 74, 75, 75, 75, 76, 76, 77],
    bulge: [0, 38, 28, 32, 36, 40, 44, 46, 47, 48, 49, 50, 51, 52, 53, 54,
            54, 55, 55, 56, 57, 57, 58, 58, 58, 59, 59, 60, 60, 60, 61],
    interior: [0, 0, 0, 0, 11, 20, 20, 21, 23, 24, 25, 26, 27, 28, 29, 29,
               30, 31, 31, 32, 33, 33, 34, 34, 35, 35, 35, 36, 36, 37, 37],
    asymmetry: 60, weak_end: 50, multiloop: 930, multiloop_stem: -90,
};

/// All of the free-energy table `mismatch_1xn`: this for an AU or GU pair, otherwise 0.
pub const WEAK_1XN: i32 = 70;

#[rustfmt::skip]
const HEAT: Constants = Constants {
    hairpin: [0, 0, 0, 13, 48, 36, -29, 13, -29, 50, 50, 50, 50, 50, 50, 50,
              50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50, 50],
    bulge: [0, 106, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71,
            71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71, 71],
    interior: [0, 0, 0, 0, -72, -68, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13,
               -13, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13, -13],
    asymmetry: 320, weak_end: 370, multiloop: 3000, multiloop_stem: -220,
};

/// Hairpin loops with values of their own: closing pair and loop, free energy, enthalpy.
#[rustfmt::skip]
const SPECIAL_HAIRPINS: [(&str, [i32; 2]); 22] = [
    ("CAACG", [680, 2370]), ("GUUAC", [690, 1080]),
    ("CAACGG", [550, 690]), ("CCAAGG", [330, -1030]), ("CCACGG", [370, -330]),
    ("CCCAGG", [340, -890]), ("CCGAGG", [350, -660]), ("CCGCGG", [360, -750]),
    ("CCUAGG", [370, -350]), ("CCUCGG", [250, -1390]), ("CUAAGG", [360, -760]),
    ("CUACGG", [280, -1070]), ("CUCAGG", [370, -660]), ("CUCCGG", [270, -1290]),
    ("CUGCGG", [280, -1070]), ("CUUAGG", [350, -620]), ("CUUCGG", [370, -1530]),
    ("CUUUGG", [370, -680]),
    ("ACAGUACU", [280, -1680]), ("ACAGUGAU", [360, -1140]), ("ACAGUGCU", [290, -1280]),
    ("ACAGUGUU", [180, -1540]),
];

/// A table indexed by one or two pairs and then by bases, N included.
pub struct Table(Vec<i16>);

impl Table {
    fn read(text: &str, name: &str, bases: u32) -> Self {
        let words = text
            .split_ascii_whitespace()
            .skip_while(|&word| word != name)
            .skip(1);
        let mut values: Vec<i16> = words
            .map_while(|word| word.parse::<i16>().ok().map(|tenths| tenths * 10))
            .collect();
        for widened in 0..bases {
            let run = 5usize.pow(widened);
            let with_n = |four: &[i16]| {
                let highest = (0..run).filter_map(|at| four[at..].iter().step_by(run).max());
                four.iter().chain(highest).copied().collect::<Vec<_>>()
            };
            values = values.chunks(4 * run).flat_map(with_n).collect();
        }
        Self(values)
    }

    /// `pairs` is one pair's number, or six times the closing pair's plus the inner pair's.
    #[inline(always)]
    pub fn get<const BASES: usize>(&self, pairs: usize, bases: [Base; BASES]) -> i32 {
        let index = bases.iter().fold(pairs, |index, &base| {
            index * (N as usize + 1) + base as usize
        });
        self.0[index].into()
    }
}

/// Either the free energies or the enthalpies.
pub struct Params {
    pub constants: Constants,
    pub extrapolation: f64,
    pub special_hairpins: Vec<(Vec<Base>, i32)>,
    pub stack: Table,
    pub hairpin_mismatch: Table,
    pub interior_mismatch: Table,
    pub mismatch_1xn: Table,
    pub mismatch_2x3: Table,
    pub stem_mismatch: Table,
    pub dangle_5: Table,
    pub dangle_3: Table,
    pub loop_1x1: Table,
    pub loop_1x2: Table,
    pub loop_2x2: Table,
}

impl Params {
    fn read(text: &str, constants: Constants, extrapolation: f64, column: usize) -> Self {
        let table = |name, bases| Table::read(text, name, bases);
        let special = |&(letters, values): &(&str, [i32; 2])| {
            (
                letters
                    .bytes()
                    .filter_map(crate::sequence::encode)
                    .collect(),
                values[column],
            )
        };
        Self {
            constants,
            extrapolation,
            special_hairpins: SPECIAL_HAIRPINS.iter().map(special).collect(),
            stack: table("stack", 0),
            hairpin_mismatch: table("hairpin_mismatch", 2),
            interior_mismatch: table("interior_mismatch", 2),
            mismatch_1xn: table("mismatch_1xn", 2),
            mismatch_2x3: table("mismatch_2x3", 2),
            stem_mismatch: table("stem_mismatch", 2),
            dangle_5: table("dangle_5", 1),
            dangle_3: table("dangle_3", 1),
            loop_1x1: table("loop_1x1", 2),
            loop_1x2: table("loop_1x2", 3),
            loop_2x2: table("loop_2x2", 4),
        }
    }
}

pub static FREE_ENERGY: LazyLock<Params> = LazyLock::new(|| {
    Params::read(
        include_str!("free_energy.txt"),
        FREE,
        HAIRPIN_EXTRAPOLATION,
        0,
    )
});

pub static ENTHALPY: LazyLock<Params> =
    LazyLock::new(|| Params::read(include_str!("enthalpy.txt"), HEAT, 0.0, 1));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_1xn_table_depends_on_the_pair_alone() {
        for (pair, values) in FREE_ENERGY.mismatch_1xn.0.chunks(25).enumerate() {
            let expected = if matches!(pair, 2 | 3) {
                0
            } else {
                WEAK_1XN as i16
            };
            assert_eq!(values, [expected; 25]);
        }
    }
}
