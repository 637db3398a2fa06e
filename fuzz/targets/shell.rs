#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tellonce_core::properties::shell(bytes));
