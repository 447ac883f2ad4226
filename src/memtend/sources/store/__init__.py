"""memtend's own store as a source. Recognising one loads no database library."""
