"""Component files as spreadsheets (.xlsx and .ods).

`layout` derives the sheets and their columns from a game's schema, so no game has code for
workbooks. `writing` fills them in. `cells` gets the cells out of a file, and `reading` turns
them back into components. Start with `layout`.
"""
