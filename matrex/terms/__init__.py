"""What a translation must hold exactly: the terms of a glossary, and markup."""
