// E2EE v2, an extension of aci/1: spec/e2ee-v2.md in github.com/Dstack-TEE/private-ai-gateway.

export const E2EE_SUITE = "x25519-aes-256-gcm-hkdf-sha256";
