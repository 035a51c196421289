"""R's model formulas: text -> syntax tree -> terms -> variables -> design matrix."""
