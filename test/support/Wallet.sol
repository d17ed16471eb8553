// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";

/// A contract wallet with two owners, who must both sign (EIP-1271).
contract Wallet {
    address immutable first;
    address immutable second;

    constructor(address first_, address second_) {
        (first, second) = (first_, second_);
    }

    function isValidSignature(bytes32 hash, bytes calldata signature) external view returns (bytes4) {
        require(signature.length == 130);
        bool isValid = ECDSA.recover(hash, signature[:65]) == first && ECDSA.recover(hash, signature[65:]) == second;
        return isValid ? this.isValidSignature.selector : bytes4(0xffffffff);
    }
}

/// Makes a wallet at an address that is known beforehand.
contract WalletFactory {
    function make(address first, address second) external returns (address) {
        return address(new Wallet{salt: 0}(first, second));
    }
}
