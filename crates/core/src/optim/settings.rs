//! The one place where a built-in rule's settings become its fields, defaults and chained setters.

/// Declares a rule from a list of `name: type = default`. A `pub` one gets a public setter on the
/// optimizer, and `named` lists them all for [`Rule::settings`](super::Rule::settings).
macro_rules! settings {
    (
        $(#[$doc:meta])*
        pub struct $rule:ident $(<const $flag:ident: bool>)? {
            $($(#[$setting_doc:meta])* $vis:vis $name:ident: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $rule $(<const $flag: bool>)? {
            $($name: f64,)*
        }

        impl $(<const $flag: bool>)? Default for $rule $(<$flag>)? {
            fn default() -> Self {
                Self { $($name: <$type as $crate::optim::settings::Setting>::number($default),)* }
            }
        }

        impl $(<const $flag: bool>)? $rule $(<$flag>)? {
            fn named(&mut self) -> Vec<(&'static str, &mut f64)> {
                vec![$((stringify!($name), &mut self.$name),)*]
            }
        }

        impl $(<const $flag: bool>)? $crate::optim::Optim<$rule $(<$flag>)?> {$(
            $(#[$setting_doc])*
            #[doc = concat!("The default is `", stringify!($default), "`.")]
            $vis fn $name(self, $name: $type) -> Self {
                self.set(|rule| rule.$name = $crate::optim::settings::Setting::number($name))
            }
        )*}
    };
}

pub(super) use settings;

/// Rules and files keep every setting as a number.
pub(super) trait Setting {
    fn number(self) -> f64;
}

impl Setting for f64 {
    fn number(self) -> f64 {
        self
    }
}

impl Setting for bool {
    fn number(self) -> f64 {
        self.into()
    }
}

impl Setting for usize {
    fn number(self) -> f64 {
        self as f64
    }
}
