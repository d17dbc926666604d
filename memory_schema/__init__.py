"""What a memory is: its facts, its record, its ledger and its stores."""
