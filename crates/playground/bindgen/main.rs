//! `bindgen IN.wasm FOLDER` writes `engine.js`, its types and `engine_bg.wasm`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let (wasm, folder) = paths.next().zip(paths.next()).ok_or("usage: bindgen IN.wasm FOLDER")?;
    Ok(wasm_bindgen_cli_support::Bindgen::new()
        .input_path(wasm)
        .out_name("engine")
        .web(true)?
        .typescript(true)
        .remove_name_section(true)
        .generate(folder)?)
}
