"""From a formula with binders to polynomial obligations: normal forms, rules and their replay."""
