//! The derive macro for tealight's Module trait.
