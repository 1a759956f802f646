/** An error response, in the shape GitHub gives it. */
export class HttpError extends Error {
  override name = 'HttpError';
  readonly status: number;
  readonly errors: FieldError[] | undefined;
  readonly headers: Record<string, string>;

  constructor(status: number, message: string, more: { errors?: FieldError[]; headers?: Record<string, string> } = {}) {
    super(message);
    this.status = status;
    this.errors = more.errors;
    this.headers = more.headers ?? {};
  }
}

export interface FieldError {
  resource?: string;
  field?: string;
  code: 'custom' | 'invalid' | 'already_exists' | 'missing_field';
  message?: string;
}

export function invalid(...errors: FieldError[]): HttpError {
  return new HttpError(422, 'Validation Failed', { errors });
}

export function moved(method: string, location: string): HttpError {
  return new HttpError(method === 'GET' ? 301 : 307, 'Moved Permanently', { headers: { location } });
}

export function found<T>(value: T | undefined, message = 'Not Found'): T {
  if (value === undefined) throw new HttpError(404, message);
  return value;
}
