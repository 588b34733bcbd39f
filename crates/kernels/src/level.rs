//! Which instruction set the kernels run on.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An instruction set that the kernels are compiled for, slowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// One number at a time, on any processor.
    Scalar,
    /// Four lanes with no fused multiply-add, on WebAssembly.
    Simd128,
    /// Four lanes, on 64-bit Arm.
    Neon,
    /// Eight lanes with fused multiply-add, on x86-64.
    Avx2,
    /// Sixteen lanes, on x86-64.
    Avx512,
}

impl Level {
    const ALL: [Self; 5] = [Self::Scalar, Self::Simd128, Self::Neon, Self::Avx2, Self::Avx512];

    /// The levels that this processor has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|level| level.is_available())
    }

    /// The level's spelling in `TEALIGHT_SIMD`.
    pub fn name(self) -> &'static str {
        ["scalar", "simd128", "neon", "avx2", "avx512"][self as usize]
    }

    fn is_available(self) -> bool {
        match self {
            Self::Scalar => true,
            // An engine without it would have refused the whole module.
            #[cfg(target_arch = "wasm32")]
            Self::Simd128 => true,
            #[cfg(target_arch = "aarch64")]
            Self::Neon => pulp::aarch64::Neon::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => pulp::x86::V3::is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => pulp::x86::V4::is_available(),
            _ => false,
        }
    }
}

/// Only ever holds an available level.
static CURRENT: LazyLock<AtomicU8> = LazyLock::new(|| {
    let best = Level::available().last().unwrap_or(Level::Scalar);
    let Ok(name) = std::env::var("TEALIGHT_SIMD") else { return AtomicU8::new(best as u8) };
    let chosen = Level::available().find(|level| level.name().eq_ignore_ascii_case(&name));
    if chosen.is_none() {
        let names: Vec<_> = Level::available().map(Level::name).collect();
        eprintln!("tealight: ignoring TEALIGHT_SIMD={name:?}; this processor has {names:?}");
    }
    AtomicU8::new(chosen.unwrap_or(best) as u8)
});

/// The level in use: the processor's best, unless `TEALIGHT_SIMD` or [`set_level`] chose another.
#[inline]
pub fn level() -> Level {
    Level::ALL[usize::from(CURRENT.load(Relaxed))]
}

/// A level that the processor is known to have. A kernel whose passes must agree keeps one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Available(Level);

impl Available {
    pub fn new(level: Level) -> Self {
        assert!(level.is_available(), "this processor has no {}", level.name());
        Self(level)
    }

    #[inline]
    pub fn current() -> Self {
        Self(level())
    }

    /// The level for work that fills at most `lanes`. Idle lanes are not free: with twice as many, a
    /// transposition takes more than twice as long, and on some processors so does all arithmetic.
    #[inline]
    pub fn for_lanes(self, lanes: usize) -> Self {
        // A processor with AVX-512 has AVX2.
        if lanes <= 8 { Self(self.0.min(Level::Avx2)) } else { self }
    }

    #[inline]
    pub fn level(self) -> Level {
        self.0
    }

    /// The numbers in a vector.
    #[inline]
    pub fn lanes(self) -> usize {
        match self.0 {
            Level::Scalar => 1,
            Level::Simd128 | Level::Neon => 4,
            Level::Avx2 => 8,
            Level::Avx512 => 16,
        }
    }
}

/// Switches the whole process to `level`, for tests and benchmarks.
pub fn set_level(level: Level) {
    CURRENT.store(Available::new(level).0 as u8, Relaxed);
}

/// Compiles `$body` once for each level and runs the current one, with `$simd` as its token.
/// With `for $lanes`, it runs the level for that many lanes, and with `at`, a given [`Available`].
///
/// Only code inlined into the body gets the level's instructions, so every function and closure
/// that takes a vector is `#[inline(always)]`.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {
        dispatch!($simd for usize::MAX => $body)
    };
    ($simd:ident for $lanes:expr => $body:expr) => {
        dispatch!($simd at $crate::level::Available::current().for_lanes($lanes) => $body)
    };
    ($simd:ident at $level:expr => $body:expr) => {
        match $crate::level::Available::level($level) {
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx512 => {
                // SAFETY: the processor has the level.
                let token = unsafe { pulp::x86::V4::new_unchecked() };
                dispatch!($simd = token, $body)
            }
            #[cfg(target_arch = "x86_64")]
            $crate::Level::Avx2 => {
                // SAFETY: as above.
                let token = unsafe { pulp::x86::V3::new_unchecked() };
                dispatch!($simd = token, $body)
            }
            #[cfg(target_arch = "aarch64")]
            $crate::Level::Neon => {
                // SAFETY: as above.
                let token = unsafe { pulp::aarch64::Neon::new_unchecked() };
                dispatch!($simd = token, $body)
            }
            #[cfg(target_arch = "wasm32")]
            $crate::Level::Simd128 => {
                // SAFETY: as above.
                let token = unsafe { pulp::wasm::Simd128::new_unchecked() };
                dispatch!($simd = token, $body)
            }
            _ => dispatch!($simd = pulp::Scalar, $body),
        }
    };
    ($simd:ident = $token:expr, $body:expr) => {{
        let $simd = $token;
        $crate::isa::Isa::enter(
            $simd,
            #[inline(always)]
            move || $body,
        )
    }};
}
