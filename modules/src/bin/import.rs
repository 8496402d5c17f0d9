modules::export!(modules::import::Import);
