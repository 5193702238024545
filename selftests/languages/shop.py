# SPDX-License-Identifier: GPL-2.0
def save():
    while True: print("row" * 1000)
def checkout(): save()
checkout()
