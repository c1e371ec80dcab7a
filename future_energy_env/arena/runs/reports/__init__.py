"""The parts that reports are made of. Start with `document.py`.

`document` is a report as data. `html` renders it with `page.html`, and `plots` draws its figures.
`words` formats numbers and has the sections that all reports share.
"""
