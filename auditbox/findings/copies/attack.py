from auditbox.findings.copies.equal import removed_twins

__all__ = ["removed_twins"]
