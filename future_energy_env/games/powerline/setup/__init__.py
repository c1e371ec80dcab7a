"""From what a user gives to what the engine reads.

`options.py` and `components.py` are the schemas, `variant.py` combines the two, and
`rules_record.py` fills the engine's `Rules` record. `generator.py` draws other stand-in components.
"""
