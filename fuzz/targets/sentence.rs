#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tellonce_core::properties::sentence(bytes));
