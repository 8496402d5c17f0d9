modules::export!(modules::document::Documents);
