// Naming these lets the bundler leave out the rest of viem, which a dynamic import of it would bring.
export { parseSiweMessage, validateSiweMessage } from "viem/siwe";
