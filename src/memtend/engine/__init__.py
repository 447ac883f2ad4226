"""Scan, plan, apply and undo. The only caller of Source.apply."""
