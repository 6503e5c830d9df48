"""The functions in SciPy's style for libraries that differentiate and trace, as pure functions.

They see to promotion, broadcasting and structure with the library's own operations, and leave the rest to a
Backend's primitives. The public functions have checked the flags.
"""
