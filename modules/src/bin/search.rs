modules::export!(modules::search::Search);
