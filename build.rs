//! Names the two conditions under which the Linux-only code is built.

use std::env;

fn main() {
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_supported = target("OS") == "linux" && matches!(target("ARCH").as_str(), "x86_64" | "aarch64");
    for (condition, feature) in [("unwinder", "NATIVE"), ("recorder", "RECORD")] {
        println!("cargo::rustc-check-cfg=cfg({condition})");
        if is_supported && env::var_os(format!("CARGO_FEATURE_{feature}")).is_some() {
            println!("cargo::rustc-cfg={condition}");
        }
    }
    println!("cargo::rerun-if-changed=build.rs");
}
