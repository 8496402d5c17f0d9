/** Made by wasm-bindgen. Fetches the wasm module and runs its start function. */
export default function init(): Promise<unknown>;
