// SPDX-License-Identifier: MIT
pragma solidity ^0.8.26;

/// Records when a gateway first published each anchor's Merkle root. Nothing can be changed or removed.
contract Anchors {
    /// The gateway's relay wallet. A new wallet needs a new contract.
    address public immutable publisher;

    /// The time of the block that recorded a root, or zero.
    mapping(bytes32 root => uint256 timestamp) public recordedAt;

    /// `position` is the anchor's index in the gateway's transparency log.
    event Recorded(bytes32 indexed root, uint256 indexed position);

    error NotPublisher();

    constructor(address publisher_) {
        publisher = publisher_;
    }

    function record(bytes32 root, uint256 position) external {
        if (msg.sender != publisher) revert NotPublisher();
        if (recordedAt[root] != 0) return;
        recordedAt[root] = block.timestamp;
        emit Recorded(root, position);
    }
}
