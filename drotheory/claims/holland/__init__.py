"""The statements of Holland and Ikeda's slides, with their repairs."""
