//! PyTorch in miniature, on Candle.
