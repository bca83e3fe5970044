"""What the readers of report files share: XML, JSON, and the words and numbers inside them."""
