"""Who may do what: permissions, accounts, sign-ins, the log, and the gate that every part of a study uses."""
