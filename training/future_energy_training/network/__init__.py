"""The torch side of a policy. Start at `layout.py`, our network.

`gradients.py` is its compiled backward pass, `distribution.py` the softmax over legal actions,
`parallel.py` spreads a minibatch over threads, `muon.py` is the optimiser, `warm_start.py` loads a
policy file's weights, `custom.py` checks a user's own network, and `device.py` picks the device.
"""
