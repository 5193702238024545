# SPDX-License-Identifier: GPL-2.0
import pathlib

project = "lockcon"
version = release = (pathlib.Path(__file__).parent.parent / "VERSION").read_text().strip()
highlight_language = "none"
html_show_copyright = False
